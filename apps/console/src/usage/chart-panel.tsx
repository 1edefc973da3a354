import { Text } from '@mantine/core';
import { IconChartBar, IconTable } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from '../page/icon-button.js';
import { Panel } from '../page/panel.js';
import { CsvButton } from './csv-button.js';

interface Props {
  readonly title: string;
  readonly readCsv: () => Promise<Blob>;
  readonly control?: ReactNode;
  readonly children: (asTable: boolean) => ReactNode;
}

export function ChartPanel({ title, readCsv, control, children }: Props): ReactNode {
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
          <CsvButton name={title.toLowerCase()} read={readCsv} />
        </>
      }
    >
      {children(asTable)}
    </Panel>
  );
}

/** The figure that sums a chart up, and the words that follow it. */
export function Headline({ figure, children }: { figure: string; children: ReactNode }): ReactNode {
  return (
    <Text c="dimmed" mb="sm">
      <Text span size="lg" fw={600} c="var(--mantine-color-text)">
        {figure}
      </Text>{' '}
      {children}
    </Text>
  );
}
