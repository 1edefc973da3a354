import { type ReactNode, useState } from 'react';

export interface Closable {
  readonly onClose: () => void;
}

interface DialogSlot {
  /** Render this once in the view. */
  readonly dialog: ReactNode;
  /** Makes a handler that opens a dialog. */
  readonly opens: (render: (close: () => void) => ReactNode) => () => void;
}

/** One dialog at a time, held by the view so that it outlives the row that opened it. */
export function useDialog(): DialogSlot {
  const [dialog, setDialog] = useState<ReactNode>();
  const close = (): void => {
    setDialog(undefined);
  };
  return {
    dialog,
    opens: (render) => () => {
      setDialog(render(close));
    },
  };
}
