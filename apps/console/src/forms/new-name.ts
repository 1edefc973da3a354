/** A form's rule for the name of something new. PUT would silently replace one that exists. */
export function isNewName(taken: readonly string[] = []): (name: string) => string | undefined {
  return (name) => {
    if (name.trim() === '') return 'Fill this in.';
    return taken.includes(name.trim()) ? 'This one exists already. Edit it instead.' : undefined;
  };
}
