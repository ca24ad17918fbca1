use menba_model::{likeness, nearest};

#[test]
fn case_spaces_and_swapped_letters_are_slips() {
    assert_eq!(nearest(" NAME", ["NAVE", "name"]), Some("name"));
    assert_eq!(nearest("nmae", ["nm", "name"]), Some("name"));
    assert_eq!(nearest("ab", ["ax", "xb"]), Some("ax"));
    assert_eq!(nearest("a", [""; 0]), None);
    assert_eq!((likeness("Id ", "id"), likeness("id", "xy")), (1.0, 0.0));
}

#[test]
fn only_the_start_of_a_long_name_is_compared() {
    let long = "a".repeat(1 << 20);
    assert_eq!(likeness(&long, &format!("{long}b")), 1.0);
}
