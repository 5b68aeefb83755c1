import { builtFile } from '#libs/system';

export const CLI = builtFile('services/cli/src/main.js');
