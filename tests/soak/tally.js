/** What happened in a soak, and how each promise fared. */
export class Tally {
  events = new Map();
  checks = new Map();
  faults = [];

  count(event) {
    this.events.set(event, (this.events.get(event) ?? 0) + 1);
  }

  expect(fault, holds, detail) {
    this.checks.set(fault, (this.checks.get(fault) ?? 0) + 1);
    if (!holds) this.faults.push({ fault, detail });
  }

  report() {
    const row = (count, label) => `${String(count).padStart(7)}  ${label}`;
    const faultsOf = (name) => this.faults.filter(({ fault }) => fault === name);
    return [
      ...[...this.events].sort().map(([event, count]) => row(count, event)),
      '',
      ...[...this.checks].sort().map(([name, count]) => row(faultsOf(name).length, `${name}, in ${count} checks`)),
      ...[...this.checks.keys()]
        .flatMap((name) => faultsOf(name).slice(0, 3))
        .map(({ fault, detail }) => `\n${fault}: ${detail}`),
    ].join('\n');
  }
}
