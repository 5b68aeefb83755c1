use sexp::{parse, Value};

#[test]
fn reads_a_list() {
    let items = vec![Value::Symbol("add".into()), Value::Number(1)];
    assert_eq!(parse("(add 1)"), Ok(Value::List(items)));
}
