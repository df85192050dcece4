//! Reading order, by cutting the page at its gaps: columns before rows where a gutter runs through.

use crate::geometry::Rect;

/// `boxes` are in a frame where text runs rightwards and lines follow downwards.
pub fn reading_order<T>(boxes: Vec<(Rect, T)>, is_right_to_left: bool) -> Vec<T> {
    let (mut ordered, mut waiting) = (Vec::new(), vec![boxes]);
    while let Some(boxes) = waiting.pop() {
        let mut parts = cut(boxes, |rect| (rect.left, rect.right));
        // Narrow things beside each row, such as prices, belong to the rows.
        let width = |part: &Vec<(Rect, T)>| part.iter().map(|(rect, _)| rect.width()).fold(0.0, f32::max);
        let widest = parts.iter().map(width).fold(0.0, f32::max);
        if parts.len() == 1 || parts.iter().any(|part| width(part) < 0.35 * widest) {
            parts = cut(parts.into_iter().flatten().collect(), |rect| {
                (rect.top + 0.15 * rect.height().min(rect.width()), rect.bottom)
            });
            if parts.len() > 1 {
                waiting.extend(parts.into_iter().rev());
                continue;
            }
            parts = cut(parts.into_iter().flatten().collect(), |rect| (rect.left, rect.right));
        }
        if parts.len() == 1 {
            parts[0].sort_by(|a, b| a.0.top.total_cmp(&b.0.top));
            ordered.extend(parts.into_iter().flatten().map(|(_, item)| item));
        } else {
            if !is_right_to_left {
                parts.reverse();
            }
            waiting.extend(parts);
        }
    }
    ordered
}

/// Parts the boxes wherever none spans the gap, in rising order.
fn cut<T>(mut boxes: Vec<(Rect, T)>, span: impl Fn(&Rect) -> (f32, f32)) -> Vec<Vec<(Rect, T)>> {
    boxes.sort_by(|a, b| span(&a.0).0.total_cmp(&span(&b.0).0));
    let (mut parts, mut reached) = (Vec::<Vec<_>>::new(), f32::MIN);
    for item in boxes {
        let (start, end) = span(&item.0);
        match parts.last_mut() {
            Some(part) if start <= reached => part.push(item),
            _ => parts.push(vec![item]),
        }
        reached = reached.max(end);
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(boxes: &[[f32; 4]]) -> Vec<usize> {
        let rects = boxes.iter().map(|&[left, top, right, bottom]| Rect { left, top, right, bottom });
        reading_order(rects.zip(0..).collect(), false)
    }

    #[test]
    fn columns_are_read_in_turn_and_prices_with_their_rows() {
        let page = [
            [55., 20., 100., 50.],
            [0., 42., 45., 90.],
            [0., 0., 100., 10.],
            [0., 20., 45., 40.],
            [55., 52., 100., 90.],
        ];
        assert_eq!(order(&page), [2, 3, 1, 0, 4]);
        assert_eq!(
            order(&[[0., 0., 60., 10.], [0., 20., 50., 30.], [90., 0., 100., 10.], [90., 20., 100., 30.]]),
            [0, 2, 1, 3]
        );
        assert_eq!(order(&[]), [0usize; 0]);
    }
}
