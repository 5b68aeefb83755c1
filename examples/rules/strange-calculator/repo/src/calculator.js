export function evaluate(expression) {
  throw new Error(`Cannot evaluate ${expression} yet`);
}
