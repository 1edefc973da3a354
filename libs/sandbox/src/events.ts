/** Server-sent events, each as its name and its data. */
export class Events {
  constructor(readonly events: [name: string | undefined, data: object | string][]) {}

  static named(events: (Record<string, unknown> & { type: string })[]): Events {
    return new Events(events.map((event) => [event.type, event]));
  }

  toString(): string {
    return this.events
      .map(
        ([name, data]) =>
          `${name ? `event: ${name}\n` : ''}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`,
      )
      .join('');
  }
}
