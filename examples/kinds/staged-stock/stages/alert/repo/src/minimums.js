export const MINIMUMS = { Washer: 10, Rivet: 5, Hinge: 1 };
