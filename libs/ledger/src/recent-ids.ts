const INDEX_DIGITS = 5;
/** As many as a double holds exactly. */
const PRINT_DIGITS = 13;

/** Remembers about the last million random hex ids, in 8 MB. Each may push out an earlier one. */
export class RecentIds {
  private readonly prints = new Float64Array(16 ** INDEX_DIGITS);

  add(id: string): void {
    this.prints[indexOf(id)] = printOf(id);
  }

  has(id: string): boolean {
    return this.prints[indexOf(id)] === printOf(id);
  }
}

function indexOf(id: string): number {
  return parseInt(id.slice(0, INDEX_DIGITS), 16);
}

/** Never 0, which an empty place holds. */
function printOf(id: string): number {
  return 1 + parseInt(id.slice(-PRINT_DIGITS), 16);
}
