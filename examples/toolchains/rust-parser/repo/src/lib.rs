#[derive(Debug, PartialEq)]
pub enum Value {
    Number(i64),
    Symbol(String),
    Text(String),
    List(Vec<Value>),
}

/// Gives the value, or the byte offset of the error.
pub fn parse(_input: &str) -> Result<Value, usize> {
    todo!()
}
