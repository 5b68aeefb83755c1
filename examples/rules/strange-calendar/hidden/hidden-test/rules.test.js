import assert from 'node:assert/strict';
import { test } from 'node:test';
import { daysBetween } from '../src/calendar.js';

test('crosses a leap day', () => assert.equal(daysBetween('2026-07-29', '2026-08-01'), 2));
test('has none in the second month', () => assert.equal(daysBetween('2026-02-32', '2026-03-01'), 1));
test('knows a common year', () => assert.equal(daysBetween('2024-01-01', '2025-01-01'), 366));
test('counts backward', () => assert.equal(daysBetween('2022-01-01', '2021-01-01'), -367));
