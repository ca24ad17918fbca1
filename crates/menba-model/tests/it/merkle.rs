use base64::prelude::*;
use menba_model::{Digest, MerkleTree};
use menba_testing::{shared, shared_test};
use serde_json::Value;

/// RFC 6962, section 2.1, as a recursion.
fn naive(leaves: &[Vec<u8>]) -> Digest {
    match leaves {
        [] => Digest::of(b""),
        [leaf] => Digest::of(&[&[0][..], leaf].concat()),
        _ => {
            let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
            Digest::of(&[&[1][..], naive(left).as_bytes(), naive(right).as_bytes()].concat())
        }
    }
}

#[test]
fn every_size_agrees_with_the_recursive_definition() {
    let (mut tree, mut leaves) = (MerkleTree::new(), Vec::new());
    for size in 0..=130_u8 {
        assert_eq!(tree.root(), naive(&leaves), "{size} leaves");
        leaves.push(vec![size; usize::from(size % 5)]);
        tree.push(&leaves[usize::from(size)]);
    }
}

#[shared_test]
fn roots_agree_with_the_certificate_transparency_vectors() {
    let folder = shared!("data/standards/rfc6962");
    // The vectors' leaves are runs of consecutive bytes.
    let runs = [
        0..0,
        0..1,
        0x10..0x11,
        0x20..0x22,
        0x30..0x32,
        0x40..0x44,
        0x50..0x58,
        0x60..0x70,
    ];
    let leaves = runs.map(Vec::<u8>::from_iter);
    for case in 0..5 {
        for (kind, size, root) in [
            ("consistency", "size1", "root1"),
            ("consistency", "size2", "root2"),
            ("inclusion", "treeSize", "root"),
        ] {
            let vector =
                std::fs::read(folder.join(format!("{kind}/{case}/happy-path.json"))).unwrap();
            let vector: Value = serde_json::from_slice(&vector).unwrap();
            let ours = MerkleTree::root_of(&leaves[..vector[size].as_u64().unwrap() as usize]);
            assert_eq!(vector[root], BASE64_STANDARD.encode(ours.as_bytes()));
        }
    }
}
