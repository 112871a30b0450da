//! A sort of little code, for lists that are short or seldom sorted.
//!
//! Each use of the standard library's adds about 5 KB to the C library. This is a heapsort: it is
//! unstable, takes no memory, and hardly any stack.

use std::cmp::Ordering;

/// Sorts `items` as `compare` says.
pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.is_sorted_by(|one, next| compare(one, next).is_le()) {
        return;
    }
    let sift_down = |heap: &mut [T], mut parent: usize| {
        while let Some(left) = heap.get(2 * parent + 1) {
            let is_right = heap.get(2 * parent + 2).is_some_and(|it| compare(left, it).is_lt());
            let child = 2 * parent + 1 + usize::from(is_right);
            if compare(&heap[parent], &heap[child]).is_ge() {
                break;
            }
            heap.swap(parent, child);
            parent = child;
        }
    };
    (0..items.len() / 2).rev().for_each(|parent| sift_down(items, parent));
    for end in (1..items.len()).rev() {
        items.swap(0, end);
        sift_down(&mut items[..end], 0);
    }
}

/// Sorts `items` by rising `key`.
pub fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |one, other| key(one).cmp(&key(other)));
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_sort_on_every_short_list() {
        for len in 0..=6 {
            for digits in 0..6u32.pow(len) {
                let mut items = Vec::from_iter((0..len).map(|at| digits / 6u32.pow(at) % 6));
                let mut expected = items.clone();
                expected.sort_unstable();
                super::by(&mut items, Ord::cmp);
                assert_eq!(items, expected);
            }
        }
    }

    #[test]
    fn it_sorts_a_long_list_by_its_key() {
        let mut items = Vec::from_iter((0..1009).map(|it| it * 387 % 1009));
        super::by_key(&mut items, |it| -it);
        assert_eq!(items, Vec::from_iter((0..1009).rev()));
    }
}
