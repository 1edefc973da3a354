import { IconDownload } from '@tabler/icons-react';
import { type ReactNode, useTransition } from 'react';
import { ApiError } from '../api/api-error.js';
import { IconButton } from '../page/icon-button.js';
import { notifyFailed } from '../page/notify.js';

/** A plain link would hide the server's reason, such as that the report is too large. */
async function download(url: string, fileName: string): Promise<void> {
  const response = await fetch(url);
  if (!response.ok) throw await ApiError.from(response);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

export function CsvButton({ name, url }: { name: string; url: string }): ReactNode {
  const [isPending, start] = useTransition();
  return (
    <IconButton
      icon={IconDownload}
      label={`Download ${name} as CSV`}
      loading={isPending}
      onClick={() => {
        start(() =>
          download(url, `${name.replaceAll(' ', '-')}.csv`).catch((error: unknown) => {
            notifyFailed(error as Error);
          }),
        );
      }}
    />
  );
}
