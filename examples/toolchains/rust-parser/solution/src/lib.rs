#[derive(Debug, PartialEq)]
pub enum Value {
    Number(i64),
    Symbol(String),
    Text(String),
    List(Vec<Value>),
}

/// What was read and what is left, or what was left at the error.
type Step<'a> = Result<(Value, &'a str), &'a str>;

fn text(mut rest: &str) -> Step<'_> {
    let mut read = String::new();
    loop {
        let mut chars = rest.chars();
        match chars.next().ok_or("")? {
            '"' => return Ok((Value::Text(read), chars.as_str())),
            '\\' => read.push(match chars.next().ok_or("")? {
                'n' => '\n',
                escaped @ ('"' | '\\') => escaped,
                _ => return Err(rest),
            }),
            plain => read.push(plain),
        }
        rest = chars.as_str();
    }
}

fn list(mut rest: &str) -> Step<'_> {
    let mut items = Vec::new();
    loop {
        if let Some(after) = rest.trim_start().strip_prefix(')') {
            return Ok((Value::List(items), after));
        }
        let (item, after) = value(rest)?;
        items.push(item);
        rest = after;
    }
}

fn value(input: &str) -> Step<'_> {
    let input = input.trim_start();
    match input.chars().next() {
        None | Some(')') => Err(input),
        Some('(') => list(&input[1..]),
        Some('"') => text(&input[1..]),
        Some(_) => {
            let end = input.find(|c: char| c.is_whitespace() || "()\"".contains(c));
            let (word, rest) = input.split_at(end.unwrap_or(input.len()));
            Ok((word.parse().map_or_else(|_| Value::Symbol(word.into()), Value::Number), rest))
        }
    }
}

/// Gives the value, or the byte offset of the error.
pub fn parse(input: &str) -> Result<Value, usize> {
    let offset = |rest: &str| input.len() - rest.len();
    let (read, rest) = value(input).map_err(offset)?;
    match rest.trim_start() {
        "" => Ok(read),
        extra => Err(offset(extra)),
    }
}
