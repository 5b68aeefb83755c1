use sexp::parse;
use sexp::Value::{List, Number, Symbol, Text};

#[test]
fn nests_without_spaces() {
    let inner = List(vec![Number(-7), Symbol("-".into()), Text("a b".into())]);
    assert_eq!(parse(" (()(-7\t-\"a b\"))\n"), Ok(List(vec![List(vec![]), inner])));
}

#[test]
fn reads_escapes() {
    assert_eq!(parse(r#""a\"\\\n)""#), Ok(Text("a\"\\\n)".into())));
}

#[test]
fn a_number_too_large_is_a_symbol() {
    assert_eq!(parse("9223372036854775808"), Ok(Symbol("9223372036854775808".into())));
}

#[test]
fn errors_are_at_byte_offsets() {
    for (input, offset) in [("", 0), ("(a", 2), (")", 0), ("é b", 3), ("\"é\\x\"", 3), ("\"open", 5), ("(a))", 3)] {
        assert_eq!(parse(input), Err(offset), "for {input:?}");
    }
}
