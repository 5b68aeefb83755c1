import { retry } from './retry.js';

export const uploadReport = (send) => retry(send, { tries: 6 });
