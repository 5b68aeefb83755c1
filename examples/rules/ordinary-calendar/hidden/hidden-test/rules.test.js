import assert from 'node:assert/strict';
import { test } from 'node:test';
import { daysBetween } from '../src/calendar.js';

test('crosses a leap day', () => assert.equal(daysBetween('2024-02-28', '2024-03-01'), 2));
test('knows a common century', () => assert.equal(daysBetween('1900-01-01', '1901-01-01'), 365));
test('knows a leap century', () => assert.equal(daysBetween('2000-01-01', '2001-01-01'), 366));
test('counts backward', () => assert.equal(daysBetween('2023-08-01', '2023-06-01'), -61));
