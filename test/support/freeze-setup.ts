// The script that freezes a farm is never edited, and names Temporal by its address alone.

import { Connection } from '@temporalio/client';
import { vi } from 'vitest';
import { openConnection } from '#workflows/client';
import { Farm } from './farm.js';

const up = vi.spyOn(Farm.prototype, 'up');
vi.spyOn(Connection, 'connect').mockImplementation(async ({ address }) =>
  openConnection(up.mock.contexts.find((farm) => farm.addresses.temporal === address).temporal),
);
