export { experiment } from './experiment.js';
export { lane } from './lane.js';
export { trial } from './trial.js';
