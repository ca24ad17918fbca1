use menba_model::dependency_order;

#[test]
fn a_node_follows_what_it_needs_and_otherwise_keeps_its_place() {
    assert_eq!(dependency_order(3, []), [0, 1, 2]);
    assert_eq!(dependency_order(4, [(0, 2), (0, 2)]), [1, 2, 0, 3]);
}

#[test]
fn a_cycle_is_left_out_with_all_that_needs_it() {
    assert_eq!(
        dependency_order(5, [(0, 1), (1, 0), (2, 1), (1, 3), (4, 4)]),
        [3]
    );
}
