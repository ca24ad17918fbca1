//! The values of a rule's `as`.

use menba_model::Result;
use menba_records::{Comparison, Step};
use serde_json::{Value, json};

use crate::keys::keys;
use crate::shapes::{defined, either, list_of, text, words};
use crate::yaml::Node;

const WORDS: &[&str] = &[
    "number", "trim", "casefold", "nfc", "blank", "length", "year", "quarter", "month", "week",
    "day", "hour",
];

keys! {
    COMPUTED of "a computed comparison";
    "floor": text(),
        "The input, rounded down to a multiple of this.";
    "ceil": text(),
        "The input, rounded up to a multiple of this.";
    "trunc": text(),
        "The input, rounded toward zero to a multiple of this.";
    "round": text(),
        "The input, rounded to a multiple of this. A half goes away from zero.";
    "round_even": text(),
        "The input, rounded to a multiple of this. A half goes to the even multiple.";
    "over": text(),
        "The input, divided by this.";
    "slice": pair_shape(),
        "The input's characters from one place up to another, counted from 0.";
    "before": text(),
        "The input up to the first occurrence of this text.";
    "after": text(),
        "The input after the last occurrence of this text.";
    "affix": pair_shape(),
        "The input, with one text in front and another behind.";
}

fn pair_shape() -> Value {
    json!({ "type": "array", "items": text(), "minItems": 2, "maxItems": 2 })
}

pub(crate) fn shape() -> Value {
    list_of(either(words(WORDS), defined("computed")))
}

pub(crate) fn read(node: &Node) -> Result<Comparison> {
    let links = node.items().iter().map(read_one);
    let mut links = links.collect::<Result<Vec<_>>>()?;
    match links.len() {
        0 => Err(node.error("no comparison is named", "name one, such as `number`")),
        1 => Ok(links.remove(0)),
        _ => Ok(Comparison::Chain(links)),
    }
}

fn read_one(node: &Node) -> Result<Comparison> {
    if !node.is_map() {
        let word = serde_json::from_value(json!(node.word(WORDS)?));
        return Ok(word.expect("each word is a comparison"));
    }
    node.fields(&COMPUTED)?;
    let [(name, value)] = node.entries()? else {
        return Err(node.error(
            "a computed comparison has one key",
            "list several in order, such as `[{ floor: 10 }, { over: 10 }]`",
        ));
    };
    Ok(match name.text()? {
        "floor" => Comparison::Floor(read_step(value)?),
        "ceil" => Comparison::Ceil(read_step(value)?),
        "trunc" => Comparison::Trunc(read_step(value)?),
        "round" => Comparison::Round(read_step(value)?),
        "round_even" => Comparison::RoundEven(read_step(value)?),
        "over" => Comparison::Over(read_step(value)?),
        "before" => Comparison::Before(read_mark(value)?),
        "after" => Comparison::After(read_mark(value)?),
        "affix" => {
            let (front, back) = read_pair(value, r#"write it like `["doc-", ""]`"#)?;
            Comparison::Affix(front.to_owned(), back.to_owned())
        }
        _ => {
            const FORM: &str = "write it like `[0, 3]` for the first three characters";
            let (from, to) = read_pair(value, FORM)?;
            match (from.parse(), to.parse()) {
                (Ok(from), Ok(to)) if from < to => Comparison::Slice(from, to),
                _ => return Err(value.error("`slice` takes two rising whole numbers", FORM)),
            }
        }
    })
}

fn read_step(node: &Node) -> Result<Step> {
    let text = node.text()?;
    Step::new(text).ok_or_else(|| {
        node.error(
            format!("`{text}` is not a number above zero"),
            "write a step such as `10` or `0.01`",
        )
    })
}

fn read_mark(node: &Node) -> Result<String> {
    match node.text()? {
        "" => Err(node.error("the text is empty", r#"write it in quotes, such as "-""#)),
        mark => Ok(mark.to_owned()),
    }
}

fn read_pair<'a>(node: &'a Node, form: &str) -> Result<(&'a str, &'a str)> {
    match node.items() {
        [first, second] => Ok((first.text()?, second.text()?)),
        _ => Err(node.error("a list of two is expected here", form)),
    }
}
