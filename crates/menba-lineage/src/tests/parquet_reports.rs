use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::tests::*;

/// Each column is its name and its cells, split at `|`. An empty cell is null. A column of digits
/// holds integers, and `same` holds lists, split at `,`.
fn parquet(columns: &[(&str, &str)]) -> Vec<u8> {
    let is_integer = |cells: &str| cells.chars().all(|c| c == '|' || c.is_ascii_digit());
    let fields = columns.iter().map(|&(name, cells)| match name {
        "same" => {
            "optional group same (LIST) { repeated group list { required binary element (UTF8); } }"
                .to_owned()
        }
        _ if is_integer(cells) => format!("optional int64 {name};"),
        _ => format!("optional binary {name} (UTF8);"),
    });
    let schema = format!("message report {{ {} }}", fields.collect::<String>());
    let schema = Arc::new(parse_message_type(&schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for &(name, cells) in columns {
        let (mut values, mut definitions, mut repetitions) = (Vec::new(), Vec::new(), Vec::new());
        let present = if name == "same" { 2 } else { 1 };
        for (place, value) in cells
            .split('|')
            .flat_map(|cell| cell.split(',').enumerate())
        {
            values.extend((!value.is_empty()).then_some(value));
            definitions.push(if value.is_empty() { 0 } else { present });
            repetitions.push(i16::from(place > 0));
        }
        let mut column = group.next_column().unwrap().unwrap();
        let levels = (Some(&definitions[..]), Some(&repetitions[..]));
        if is_integer(cells) {
            let values: Vec<i64> = values.iter().map(|value| value.parse().unwrap()).collect();
            column
                .typed::<Int64Type>()
                .write_batch(&values, levels.0, levels.1)
        } else {
            let values: Vec<_> = values.into_iter().map(ByteArray::from).collect();
            column
                .typed::<ByteArrayType>()
                .write_batch(&values, levels.0, levels.1)
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

fn case(columns: &[(&str, &str)]) -> Case {
    let input = "id,x,y|a,1,1|b,1,1|c,1,2|d,2,2|e,3,3";
    let mut case = Case::csv("{ by: reported }", "", input, "id|a|d");
    case.reports
        .push(("edges/part-0.snappy.parquet".into(), parquet(columns)));
    case
}

#[test]
fn one_file_may_hold_every_kind_of_row() {
    let found = case(&[
        ("output", "out.csv|out.csv|out.csv|||"),
        ("exclude", "|||in.csv|in.csv|in.csv"),
        ("row", "1||2|2|3|"),
        ("key", "|d||||e"),
        ("input", "in.csv|in.csv||||"),
        ("input_row", "|4||||"),
        ("input_key", "a|||||"),
        ("assertion", "||method|||method"),
        ("reason", "|||duplicate|duplicate|unsafe"),
        ("of_input", "||||in.csv|"),
        ("of_row", "|||1||"),
        ("of_key", "||||a|"),
        ("same", "|||x,y|x,y|"),
    ])
    .found();
    assert_eq!(found.edges(0), [(1, 1), (2, 4)]);
    assert_eq!(found.rows(&found.account.supports[0].rows), [2]);
    assert_eq!(
        found.excluded("in.csv"),
        [("duplicate", vec![2, 3]), ("unsafe", vec![5])]
    );
    assert_eq!(found.faulty(BlockingSet::IntakePartitionDuplicates), [3]);
    assert_eq!(
        found.partition("in.csv").excluded[1].assertion,
        Some(id("method"))
    );
}

#[test]
fn a_malformed_file_is_named_with_its_row() {
    let message = |columns: &[(&str, &str)]| case(columns).error().message().to_owned();
    assert!(message(&[("outputs", "out.csv")]).contains("unknown column `outputs`"));
    let uncited = message(&[("output", "out.csv"), ("row", "1")]);
    assert!(
        uncited.contains("part-0.snappy.parquet`, row 1: a citation is"),
        "{uncited}"
    );
    let text = message(&[
        ("exclude", "in.csv|in.csv"),
        ("row", "1|2.0"),
        ("reason", "stale|stale"),
    ]);
    assert!(
        text.contains("row 2: `2.0` in `row` is not a row number"),
        "{text}"
    );
}
