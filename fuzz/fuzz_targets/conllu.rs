#![no_main]

use menba_fuzz::records::{check, keyed, seed};
use menba_records::{Profile, Unit};

const SENTENCES: &str = "# newdoc
# sent_id = s1
# text = Göldü.
1-2\tGöldü\t_\t_\t_\t_\t_\t_\t_\t_
1\tGöl\tgöl\tNOUN\t_\tCase=Nom\t0\troot\t_\t_
2\tdü\ti\tAUX\t_\t_\t1\tcop\t_\tSpaceAfter=No
2.1\t_\t_\t_\t_\t_\t_\t_\t1:dep\t_

# sent_id = s2\r
1\tSu\tsu\tNOUN\t_\t_\t0\troot\t_\t_\r
";

fn profiles() -> [Profile; 4] {
    let tokens = |key| Profile {
        records: Some(Unit::Token),
        ..keyed("a.conllu", key)
    };
    [
        keyed("a.conllu", &[]),
        keyed("a.conllu", &["sent_id"]),
        tokens(&[]),
        tokens(&["sent_id", "id"]),
    ]
}

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    // With enough tokens, a block of the index starts inside a sentence.
    let long = SENTENCES.to_owned() + &"2\t_\t_\t_\t_\t_\t_\t_\t_\t_\n".repeat(70);
    (0..4).map(|at| seed(at, SENTENCES)).chain([seed(3, long)])
}

libfuzzer_sys::fuzz_target!(
    init: menba_fuzz::write_seeds("conllu", seeds()),
    |input: &[u8]| check(&profiles(), input)
);
