/** A row whose work went wrong, and so has no figure. */
export interface Void {
  readonly label: string;
  readonly isVoid: true;
}

export function isVoid(result: object): result is Void {
  return 'isVoid' in result;
}

/** The other rows go on, and the command fails at its end. */
export async function orVoid<Result>(
  label: string,
  work: () => Promise<Result>,
): Promise<Result | Void> {
  try {
    return await work();
  } catch (error) {
    console.error(`${label}: ${error instanceof Error ? error.message : String(error)}`);
    process.exitCode = 1;
    return { label, isVoid: true };
  }
}
