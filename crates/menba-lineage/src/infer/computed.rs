//! Group keys that a step works out from a field: a band, a month, a part of a text.

use std::collections::HashSet;

use menba_records::{Comparison, Side, Step};
use rayon::prelude::*;

use super::mentions::Mentions;
use super::pair::Pair;
use super::probe::Probe;
use super::table::{Field, Table, hash};

const OUTPUT_FIELDS: usize = 8;
const OUTPUT_VALUES: usize = 20_000;
const INPUT_VALUES: usize = 400;
const KEPT_OF_A_FIELD: usize = 8;
const WIDTHS: &str =
    "1 10 100 1000 10000 100000 1000000 0.1 0.01 0.001 5 50 500 5000 0.5 2 20 25 250 60 3600 86400";
const MARKS: &[&str] = &["-", "_", "/", ".", "@", " ", ",", ":"];

/// What a comparison makes of some of a field's values.
struct Guess {
    its: usize,
    comparison: Comparison,
    /// Numbers go by [`number_key`], and other forms by their hashes.
    values: Vec<u64>,
    is_number: bool,
    /// How many of the field and the step the code mentions.
    mentioned: u8,
}

pub(super) fn pairs(probe: &Probe<'_>, input: &Table, code: &Mentions<'_>) -> Vec<Pair> {
    let guesses = input.fields.par_iter().enumerate();
    let guesses: Vec<Guess> = guesses
        .flat_map(|(its, it)| guesses_of(its, it, code))
        .collect();
    let fields = probe.table.fields.iter().enumerate().take(OUTPUT_FIELDS);
    let best = fields.flat_map(|(own, field)| likeliest(field, &guesses).map(move |it| (own, it)));
    let measured = best
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(|(own, guess)| {
            Pair::measured(
                probe,
                input,
                (own, guess.its),
                Some(guess.comparison.clone()),
            )
        });
    measured.filter(|pair| pair.found == pair.wanted).collect()
}

/// Those whose values are most nearly the field's.
fn likeliest<'a>(field: &Field, guesses: &'a [Guess]) -> impl Iterator<Item = &'a Guess> + use<'a> {
    let texts: HashSet<&str> = field.some_values(OUTPUT_VALUES).collect();
    let numbers = texts.iter().filter_map(|text| text.parse().ok());
    let numbers: HashSet<u64> = numbers.map(number_key).collect();
    let mut forms = std::collections::HashMap::new();
    let mut scored = Vec::new();
    for guess in guesses {
        let wanted = match guess.is_number {
            true => &numbers,
            false => forms.entry(&guess.comparison).or_insert_with(|| {
                let form = |text: &&str| guess.comparison.form(Side::Output, Some(text));
                texts
                    .iter()
                    .filter_map(form)
                    .map(|it| hash(&it))
                    .collect::<HashSet<u64>>()
            }),
        };
        let shared = guess.values.iter().filter(|it| wanted.contains(it)).count();
        let precision = shared as f64 / guess.values.len() as f64;
        if shared >= 2 && precision >= 0.5 / f64::from(1 + 2 * guess.mentioned) {
            let recall = shared as f64 / texts.len() as f64;
            scored.push((precision * recall * f64::from(1 + guess.mentioned), guess));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least = scored.first().map_or(0.0, |best| best.0 / 3.0);
    let best = scored.into_iter().take_while(move |it| it.0 >= least);
    best.take(KEPT_OF_A_FIELD).map(|it| it.1)
}

fn number_key(number: f64) -> u64 {
    (number * 1e6).round() as i64 as u64
}

fn guesses_of(its: usize, field: &Field, code: &Mentions<'_>) -> Vec<Guess> {
    let texts: Vec<&str> = field.some_values(INPUT_VALUES).collect();
    let is_mentioned = code.has(&field.name);
    let mut guesses = Vec::new();
    // Of those that give the same values, or change nothing, only the simplest is kept.
    let mut seen = HashSet::from([texts.iter().map(|it| hash(it)).collect::<Vec<_>>()]);
    let mut add = |comparison, mut values: Vec<u64>, is_number, is_new: bool, mentioned: bool| {
        if seen.insert(values.clone()) || is_new {
            values.sort_unstable();
            values.dedup();
            let mentioned = u8::from(is_mentioned) + u8::from(mentioned);
            guesses.push(Guess {
                its,
                comparison,
                values,
                is_number,
                mentioned,
            });
        }
    };
    let numbers: Vec<f64> = texts.iter().filter_map(|text| text.parse().ok()).collect();
    if numbers.len() * 2 > texts.len() {
        let stated = code.literals.iter().map(String::as_str).take(24);
        // A sample may lack the ties and the negative numbers that tell two roundings apart.
        let is_signed = field
            .numbers()
            .is_some_and(|all| all.iter().any(|it| *it < 0.0));
        for (text, is_stated) in stated
            .map(|it| (it, true))
            .chain(WIDTHS.split(' ').map(|it| (it, false)))
        {
            let (Some(step), Ok(width)) = (Step::new(text), text.parse::<f64>()) else {
                continue;
            };
            if !is_stated && code.literals.iter().take(24).any(|it| it == text) {
                continue;
            }
            for (rounding, round, is_new) in roundings(&step, is_signed) {
                let bands = numbers.iter().map(|number| round(number / width));
                let starts = bands.clone().map(|band| number_key(band * width));
                add(rounding.clone(), starts.collect(), true, is_new, is_stated);
                if width != 1.0 {
                    let counted = Comparison::Chain(vec![rounding, Comparison::Over(step.clone())]);
                    add(
                        counted,
                        bands.map(number_key).collect(),
                        true,
                        is_new,
                        is_stated,
                    );
                }
            }
        }
    }
    for comparison in text_comparisons(field.holds_dates()) {
        let form = |text: &&str| comparison.form(Side::Input, Some(text)).map(|it| hash(&it));
        let values = texts.iter().filter_map(form).collect();
        add(comparison, values, false, false, false);
    }
    guesses
}

type Rounding = (Comparison, fn(f64) -> f64, bool);

/// Each with the same for floats, and whether it is kept though a sample shows no difference.
fn roundings(step: &Step, is_signed: bool) -> [Rounding; 5] {
    [
        (Comparison::Floor(step.clone()), f64::floor, false),
        (Comparison::Trunc(step.clone()), f64::trunc, is_signed),
        (Comparison::Round(step.clone()), f64::round, false),
        (
            Comparison::RoundEven(step.clone()),
            f64::round_ties_even,
            true,
        ),
        (Comparison::Ceil(step.clone()), f64::ceil, false),
    ]
}

fn text_comparisons(of_dates: bool) -> Vec<Comparison> {
    use Comparison::*;
    if of_dates {
        let parts =
            [(5, 7), (8, 10), (11, 13)].map(|(from, to)| Chain(vec![Slice(from, to), Number]));
        return [Year, Quarter, Month, Week, Day, Hour]
            .into_iter()
            .chain(parts)
            .collect();
    }
    let marks = MARKS
        .iter()
        .flat_map(|&mark| [Before(mark.into()), After(mark.into())]);
    let parts: Vec<Comparison> = marks
        .chain((1..=8).map(|length| Slice(0, length)))
        .collect();
    let folded = parts.iter().map(|part| Chain(vec![part.clone(), Casefold]));
    parts
        .iter()
        .cloned()
        .chain(folded)
        .chain([Length])
        .collect()
}
