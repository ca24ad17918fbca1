//! Derives the SQL that takes a database from one generated schema to another, keeping every row.
//!
//! It reads the generator's own layout, not SQL at large. A change that would need a row to be
//! rewritten or dropped is an error, which a test meets long before a user can.

type Script = Result<String, String>;

/// One `CREATE` statement.
#[derive(PartialEq)]
struct Object<'a> {
    kind: &'a str,
    name: &'a str,
    /// The table that it is, or belongs to. A function has none.
    table: &'a str,
    text: &'a str,
}

/// To be run with foreign keys off: SQLite changes a constraint only by making its table anew.
pub fn sqlite(old: &str, new: &str) -> Script {
    let (old, new) = (objects(old), objects(new));
    let mut script = drops(&old, &new, |it| format!("{} {}", it.kind, it.name))?;
    let mut rebuilt = Vec::new();
    for object in &new {
        let (name, text) = (object.name, object.text);
        match object.counterpart(&old) {
            Some(before) if before == object && !rebuilt.contains(&object.table) => {}
            Some(before) if object.kind == "TABLE" => {
                let columns = kept_columns(before, object)?.join(", ");
                // A rename would rewrite the definitions of this table and of those that name it.
                // Its triggers come back after its rows, so that none fires again.
                script += &format!(
                    "CREATE TABLE upgraded_rows AS SELECT {columns} FROM {name};
                     DROP TABLE {name};
                     {text}
                     INSERT INTO {name} ({columns}) SELECT {columns} FROM upgraded_rows;
                     DROP TABLE upgraded_rows;\n"
                );
                rebuilt.push(name);
            }
            _ => script += &format!("{text}\n"),
        }
    }
    Ok(script)
}

/// Temporary tables and views, with which one SQLite connection reads `old` as if it were `new`.
pub fn sqlite_stand_ins(old: &str, new: &str) -> Script {
    let (old, mut script) = (objects(old), String::new());
    for table in objects(new).iter().filter(|it| it.kind == "TABLE") {
        let name = table.name;
        let columns: Vec<_> = table.columns().map(|column| column.name).collect();
        let Some(before) = table.counterpart(&old) else {
            script += &format!("CREATE TEMP TABLE {name} ({});\n", columns.join(", "));
            continue;
        };
        let added = &columns[kept_columns(before, table)?.len()..];
        if !added.is_empty() {
            let nulls = added.join(", NULL AS ");
            script += &format!(
                "CREATE TEMP VIEW {name} AS SELECT *, NULL AS {nulls} FROM main.{name};\n"
            );
        }
    }
    Ok(script)
}

/// Alters each table in place, so that its grants and the views that users made of it stay.
#[cfg_attr(not(feature = "postgres"), allow(dead_code))]
pub fn postgres(old: &str, new: &str) -> Script {
    let (old, new) = (objects(old), objects(new));
    let mut script = drops(&old, &new, |it| match it.kind {
        "TRIGGER" => format!("TRIGGER {} ON {}", it.name, it.table),
        kind => format!("{kind} {}", it.name),
    })?;
    for object in &new {
        let text = match (object.counterpart(&old), object.kind) {
            (Some(before), _) if before == object => continue,
            (Some(before), "TABLE") => alter_table(before, object)?,
            (Some(_), "FUNCTION") => object.text.replacen("CREATE", "CREATE OR REPLACE", 1),
            _ => object.text.into(),
        };
        script += &format!("{text}\n");
    }
    Ok(script)
}

fn alter_table(old: &Object<'_>, new: &Object<'_>) -> Script {
    let table = new.name;
    let kept = kept_columns(old, new)?.len();
    let mut changes = Vec::new();
    for (before, column) in old.columns().zip(new.columns()) {
        if before.check != column.check {
            // The name that PostgreSQL gives a column's own check.
            let name = format!("{table}_{}_check", column.name);
            changes.extend(before.check.map(|_| format!("DROP CONSTRAINT {name}")));
            let check = column.check;
            changes.extend(check.map(|check| format!("ADD CONSTRAINT {name} CHECK {check}")));
        }
    }
    let added = new.columns().skip(kept);
    changes.extend(added.map(|column| format!("ADD COLUMN {}", column.text)));
    let lost = old.constraints_not_in(new).filter_map(constraint_name);
    changes.extend(lost.map(|name| format!("DROP CONSTRAINT {name}")));
    changes.extend(new.constraints_not_in(old).map(|it| format!("ADD {it}")));
    let statement = |change: &String| format!("ALTER TABLE {table} {change};\n");
    Ok(changes.iter().map(statement).collect())
}

/// Drops each index and trigger that is gone or has changed, and each function that is gone.
fn drops(old: &[Object<'_>], new: &[Object<'_>], named: fn(&Object<'_>) -> String) -> Script {
    let is_old = |table: &str| old.iter().any(|it| it.table == table);
    let mut added = new.iter().filter(|it| it.counterpart(old).is_none());
    if let Some(it) = added
        .find(|it| it.kind == "TRIGGER" && it.name.starts_with("register_") && is_old(it.table))
    {
        return Err(format!("the rows of `{}` have no endpoints", it.table));
    }
    let mut script = String::new();
    for object in old.iter().rev().filter(|it| !new.contains(it)) {
        match (object.kind, object.counterpart(new)) {
            ("TABLE", None) => return Err(format!("the table `{}` is lost", object.name)),
            ("TABLE" | "FUNCTION", Some(_)) => {}
            _ => script += &format!("DROP {};\n", named(object)),
        }
    }
    Ok(script)
}

/// The old columns, if the new table can hold every old row as it is.
fn kept_columns<'a>(old: &Object<'a>, new: &Object<'_>) -> Result<Vec<&'a str>, String> {
    let (table, mut now) = (new.name, new.columns());
    for column in old.columns() {
        if now.next().is_none_or(|it| it.declared != column.declared) {
            return Err(format!(
                "`{table}.{}` must keep its type and its place: new columns go last",
                column.name
            ));
        }
    }
    if let Some(column) = now.find(|it| it.declared.ends_with("NOT NULL")) {
        let name = column.name;
        return Err(format!("the new column `{table}.{name}` must allow null"));
    }
    let mut lost = old.constraints_not_in(new);
    match lost.find(|it| constraint_name(it).is_none()) {
        Some(constraint) => Err(format!("`{table}` has lost {constraint}")),
        None => Ok(old.columns().map(|column| column.name).collect()),
    }
}

fn constraint_name(clause: &str) -> Option<&str> {
    clause.strip_prefix("CONSTRAINT ")?.split(' ').next()
}

fn objects(schema: &str) -> Vec<Object<'_>> {
    let starts = schema.match_indices("\nCREATE ").map(|(at, _)| at + 1);
    let bounds: Vec<_> = starts.chain([schema.len()]).collect();
    let texts = bounds.windows(2).map(|it| &schema[it[0]..it[1]]);
    texts.map(Object::parse).collect()
}

struct Column<'a> {
    name: &'a str,
    /// Its name, its type and whether it allows null.
    declared: &'a str,
    check: Option<&'a str>,
    text: &'a str,
}

impl<'a> Object<'a> {
    fn parse(text: &'a str) -> Self {
        // What follows an empty line is the next table's comment.
        let text = text.split("\n\n").next().unwrap_or(text).trim_end();
        let mut words = text.split([' ', '(']).skip(1);
        let [kind, name] = [(); 2].map(|()| words.next().unwrap_or_default());
        let table = match kind {
            "TABLE" => name,
            "FUNCTION" => "",
            _ => words.skip_while(|it| *it != "ON").nth(1).unwrap_or(""),
        };
        Self {
            kind,
            name,
            table,
            text,
        }
    }

    fn counterpart<'b>(&self, others: &'b [Object<'b>]) -> Option<&'b Object<'b>> {
        let this = (self.kind, self.name, self.table);
        others
            .iter()
            .find(|it| (it.kind, it.name, it.table) == this)
    }

    fn clauses(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let body = self.text.split_once("(\n  ").map_or("", |it| it.1);
        body.rsplit_once("\n)").map_or("", |it| it.0).split(",\n  ")
    }

    fn columns(&self) -> impl Iterator<Item = Column<'a>> + use<'a> {
        let columns = self.clauses().filter(|it| !is_constraint(it));
        columns.map(|text| {
            let checked = text.split_once(" CHECK ");
            Column {
                name: text.split(' ').next().unwrap_or(text),
                declared: checked.map_or(text, |it| it.0),
                check: checked.map(|it| it.1),
                text,
            }
        })
    }

    fn constraints_not_in(&self, other: &Object<'_>) -> impl Iterator<Item = &'a str> {
        self.clauses()
            .filter(|clause| is_constraint(clause) && !other.clauses().any(|it| it == *clause))
    }
}

/// Keywords are in capitals, and names are not.
fn is_constraint(clause: &str) -> bool {
    clause.starts_with(|first: char| first.is_ascii_uppercase())
}
