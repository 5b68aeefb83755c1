const FIRST_CALM_ATTEMPTS = 4;
const MOST_CALM_ATTEMPTS = 256;

/**
 * How many attempts a node overlaps now. After a disturbed attempt it runs one fewer than ran then. It tries one more
 * again after a run of undisturbed ones, which is twice as long after each setback.
 */
export class Governor {
  limit: number;
  private calm = 0;
  private calmNeeded = FIRST_CALM_ATTEMPTS;

  constructor(private readonly most: number) {
    this.limit = most;
  }

  /** `overlap`: how many ran at once during that attempt. */
  noteDisturbed(overlap: number): void {
    this.calm = 0;
    if (overlap === 1 || overlap > this.limit) return;
    this.limit = overlap - 1;
    this.calmNeeded = Math.min(MOST_CALM_ATTEMPTS, 2 * this.calmNeeded);
  }

  noteUndisturbed(): void {
    if (++this.calm < this.calmNeeded) return;
    this.calm = 0;
    if (this.limit < this.most) this.limit++;
    else this.calmNeeded = Math.max(FIRST_CALM_ATTEMPTS, this.calmNeeded / 2);
  }
}
