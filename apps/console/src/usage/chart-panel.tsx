import { IconChartBar, IconTable } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from '../page/icon-button.js';
import { Panel } from '../page/panel.js';
import { CsvButton } from './csv-button.js';

interface Props {
  readonly title: string;
  readonly csvUrl: string;
  readonly control?: ReactNode;
  readonly children: (asTable: boolean) => ReactNode;
}

export function ChartPanel({ title, csvUrl, control, children }: Props): ReactNode {
  const [asTable, setAsTable] = useState(false);
  return (
    <Panel
      title={title}
      actions={
        <>
          {control}
          <IconButton
            icon={asTable ? IconChartBar : IconTable}
            label={`Show ${title.toLowerCase()} as a ${asTable ? 'chart' : 'table'}`}
            onClick={() => {
              setAsTable(!asTable);
            }}
          />
          <CsvButton name={title.toLowerCase()} url={csvUrl} />
        </>
      }
    >
      {children(asTable)}
    </Panel>
  );
}
