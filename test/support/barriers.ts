import axe from 'axe-core';

/** What axe finds against WCAG 2.2 AA and its own best practices. */
export async function findBarriers(page) {
  await page.evaluate(`globalThis.axe || (() => { ${axe.source} })()`);
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ rules: { 'target-size': { enabled: true } } }),
  );
  return violations.map(
    ({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`,
  );
}
