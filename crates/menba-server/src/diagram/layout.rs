//! A layered layout. An edge that passes a layer gets a lane in it, so it crosses no node.

use std::fmt::Write;

use super::parts::{Diagram, Node};

const NODE_HEIGHT: u32 = 54;
const LAYER_HEIGHT: u32 = 100;
const GAP: u32 = 24;
const MARGIN: u32 = 8;
const LANE_WIDTH: u32 = 8;

/// A node's place, or a lane's.
#[derive(Default)]
struct Slot {
    layer: usize,
    width: u32,
    x: u32,
    above: Vec<usize>,
    below: Vec<usize>,
}

pub(super) fn arrange(diagram: &mut Diagram) {
    let layers = diagram.nodes.iter().zip(layers(diagram));
    let mut slots: Vec<Slot> = layers
        .map(|(node, layer)| Slot {
            layer,
            width: width_of(node),
            ..Slot::default()
        })
        .collect();
    let edges = diagram.edges.iter();
    let routes: Vec<Vec<usize>> = edges.map(|it| route(&mut slots, it.from, it.to)).collect();
    let mut rows = vec![Vec::new(); slots.iter().map(|it| it.layer + 1).max().unwrap_or(0)];
    for (at, slot) in slots.iter().enumerate() {
        rows[slot.layer].push(at);
    }
    let width = rows
        .iter()
        .map(|row| row_width(row, &slots))
        .max()
        .unwrap_or(0);
    for row in &rows {
        spread(row, &mut slots, width);
    }
    for row in rows.iter_mut().rev() {
        reorder(row, &mut slots, width, |slot| &slot.below);
    }
    for row in &mut rows {
        reorder(row, &mut slots, width, |slot| &slot.above);
    }

    for (node, slot) in diagram.nodes.iter_mut().zip(&slots) {
        (node.x, node.y) = (slot.x, top_of(slot) + NODE_HEIGHT / 2);
        (node.width, node.height) = (slot.width, NODE_HEIGHT);
    }
    for (edge, route) in diagram.edges.iter_mut().zip(&routes) {
        edge.path = path(route, &slots);
    }
    diagram.width = width + 2 * MARGIN;
    diagram.height = slots.iter().map(top_of).max().unwrap_or(0) + NODE_HEIGHT + MARGIN;
}

/// Each node lies below all that feed it, and a source just above its first reader.
fn layers(diagram: &Diagram) -> Vec<usize> {
    let mut layers = vec![0; diagram.nodes.len()];
    let mut edges: Vec<_> = diagram.edges.iter().map(|it| (it.from, it.to)).collect();
    edges.sort_unstable();
    for &(from, to) in &edges {
        layers[to] = layers[to].max(layers[from] + 1);
    }
    for leaving in edges.chunk_by(|a, b| a.0 == b.0) {
        let from = leaving[0].0;
        if layers[from] == 0 {
            layers[from] = leaving.iter().map(|it| layers[it.1] - 1).min().unwrap_or(0);
        }
    }
    layers
}

/// Room for the text, by the widths of the fonts in `diagram.css`.
fn width_of(node: &Node) -> u32 {
    let length = |text: &str| text.chars().count() as u32;
    (length(&node.label) * 17 / 2)
        .max(length(&node.detail) * 13 / 2)
        .max(80)
        + 36
}

fn route(slots: &mut Vec<Slot>, from: usize, to: usize) -> Vec<usize> {
    let mut route = vec![from];
    for layer in slots[from].layer + 1..slots[to].layer {
        route.push(slots.len());
        slots.push(Slot {
            layer,
            width: LANE_WIDTH,
            ..Slot::default()
        });
    }
    route.push(to);
    for pair in route.windows(2) {
        slots[pair[0]].below.push(pair[1]);
        slots[pair[1]].above.push(pair[0]);
    }
    route
}

fn row_width(row: &[usize], slots: &[Slot]) -> u32 {
    let padded: u32 = row.iter().map(|at| slots[*at].width + GAP).sum();
    padded.saturating_sub(GAP)
}

fn spread(row: &[usize], slots: &mut [Slot], width: u32) {
    let mut left = MARGIN + (width - row_width(row, slots)) / 2;
    for at in row {
        slots[*at].x = left + slots[*at].width / 2;
        left += slots[*at].width + GAP;
    }
}

/// Sorts a row by where its neighbours are, which takes out most crossings.
fn reorder(
    row: &mut [usize],
    slots: &mut [Slot],
    width: u32,
    neighbours: fn(&Slot) -> &Vec<usize>,
) {
    row.sort_by_key(|at| {
        let neighbours = neighbours(&slots[*at]);
        let sum: u32 = neighbours.iter().map(|it| slots[*it].x).sum();
        sum.checked_div(neighbours.len() as u32)
            .unwrap_or(slots[*at].x)
    });
    spread(row, slots, width);
}

fn top_of(slot: &Slot) -> u32 {
    MARGIN + slot.layer as u32 * LAYER_HEIGHT
}

fn path(route: &[usize], slots: &[Slot]) -> String {
    let mut path = String::new();
    let mut end = (0, 0);
    for (at, pair) in route.windows(2).enumerate() {
        let (from, to) = (&slots[pair[0]], &slots[pair[1]]);
        let (bottom, top) = (top_of(from) + NODE_HEIGHT, top_of(to));
        let middle = (bottom + top) / 2;
        // Edges that meet at a node arrive side by side, each on the side that it comes from.
        let reach = to.width / 4;
        let x = ((to.x * 3 + from.x) / 4).clamp(to.x - reach, to.x + reach);
        let x = if to.above.len() > 1 { x } else { to.x };
        let verb = if at == 0 { 'M' } else { 'L' };
        let start = from.x;
        let _ = write!(
            path,
            "{verb}{start} {bottom}C{start} {middle} {x} {middle} {x} {}",
            top - 8
        );
        end = (x, top - 1);
    }
    let (x, tip) = end;
    let _ = write!(path, "L{x} {tip}m-4 -5l4 5l4 -5");
    path
}
