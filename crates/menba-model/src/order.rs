//! The topological sort.

use std::collections::BTreeSet;

/// Orders `0..count` so that each comes after all that it needs, and otherwise the lowest first.
///
/// `needs` are pairs of a node and one that it needs. The nodes of a cycle are left out, and so
/// are all that need one.
pub fn dependency_order(
    count: usize,
    needs: impl IntoIterator<Item = (usize, usize)>,
) -> Vec<usize> {
    let mut waiting = vec![0_usize; count];
    let mut dependents = vec![Vec::new(); count];
    for (node, needed) in needs {
        waiting[node] += 1;
        dependents[needed].push(node);
    }
    let mut ready: BTreeSet<usize> = (0..count).filter(|&node| waiting[node] == 0).collect();
    let mut order = Vec::with_capacity(count);
    while let Some(node) = ready.pop_first() {
        order.push(node);
        for &dependent in &dependents[node] {
            waiting[dependent] -= 1;
            if waiting[dependent] == 0 {
                ready.insert(dependent);
            }
        }
    }
    order
}
