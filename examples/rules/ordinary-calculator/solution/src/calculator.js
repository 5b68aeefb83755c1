const APPLY = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => Math.trunc(a / b),
};
// The loosest first.
const LEVELS = [{ operators: ['+', '-'] }, { operators: ['*', '/'] }];

export function evaluate(expression) {
  const tokens = expression.match(/\d+|\S/g);
  function operand() {
    const token = tokens.shift();
    if (token !== '(') return Number(token);
    const inner = read(0);
    tokens.shift();
    return inner;
  }
  function read(depth) {
    if (depth === LEVELS.length) return operand();
    const { operators, fromRight } = LEVELS[depth];
    let value = read(depth + 1);
    while (operators.includes(tokens[0])) value = APPLY[tokens.shift()](value, read(fromRight ? depth : depth + 1));
    return value;
  }
  return read(0);
}
