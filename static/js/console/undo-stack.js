/** A reviewer's decisions, the latest last. Those that the server has taken outlast a reload of the tab. */

const KEPT = 50;

/**
 * @typedef {{ id: number, audio: string, decide: string, text: string, span_s: (number | null)[], notes: string[] }} Dealt
 * @typedef {{ clip: Dealt, ticket?: string, failed?: boolean }} Step
 */

export class UndoStack {
  /** @param {Pick<Storage, "getItem" | "setItem">} storage @param {string} key */
  constructor(storage, key) {
    this.storage = storage;
    this.key = key;
    /** @type {Step[]} */
    this.steps = JSON.parse(storage.getItem(key) ?? "[]");
  }

  get latest() {
    return this.steps.at(-1);
  }

  /** The clips whose decisions are still on their way. */
  get unsent() {
    return this.steps.filter((step) => !step.ticket && !step.failed).map((step) => step.clip);
  }

  /** @param {Dealt} clip */
  begin(clip) {
    /** @type {Step} */
    const step = { clip };
    this.steps.push(step);
    return step;
  }

  /** A decision that failed keeps its place, so that undoing it does not undo the one before.
   * @param {Step} step @param {string | undefined} ticket */
  settle(step, ticket) {
    Object.assign(step, { ticket, failed: !ticket });
    this.save();
  }

  /** @param {Step} step */
  remove(step) {
    this.steps = this.steps.filter((each) => each !== step);
    this.save();
  }

  save() {
    this.storage.setItem(this.key, JSON.stringify(this.steps.filter((step) => step.ticket).slice(-KEPT)));
  }
}
