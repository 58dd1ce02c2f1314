//! The lines that an edit changes.

const CONTEXT_LINES: usize = 3;
/// Past this many pairs of lines, the changed stretch is shown as all removed and then all added.
const MAX_COMPARISONS: usize = 1 << 20;

/// Each line starts with `+`, `-` or a space, or with `@` where unchanged lines are left out.
pub fn between(old: &str, new: &str) -> String {
    let lines = |text| if str::is_empty(text) { Vec::new() } else { str::split(text, '\n').collect::<Vec<_>>() };
    let marked = align(&lines(old), &lines(new));
    let is_near_change = |at: usize| {
        let around = &marked[at.saturating_sub(CONTEXT_LINES)..marked.len().min(at + CONTEXT_LINES + 1)];
        around.iter().any(|(mark, _)| *mark != ' ')
    };
    let (mut diff, mut skipped) = (String::new(), 0);
    for (at, (mark, line)) in marked.iter().enumerate() {
        let shown = is_near_change(at);
        skipped += usize::from(!shown);
        if skipped > 0 && (shown || at + 1 == marked.len()) {
            diff += &format!("@ {skipped} unchanged line{}\n", if skipped == 1 { "" } else { "s" });
            skipped = 0;
        }
        if shown {
            diff.push(*mark);
            diff.extend([line, "\n"]);
        }
    }
    diff.pop();
    diff
}

fn align<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<(char, &'a str)> {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (removed, added) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    let all = |mark, lines: &[&'a str]| lines.iter().map(|line| (mark, *line)).collect::<Vec<_>>();
    let middle = if removed.len().saturating_mul(added.len()) <= MAX_COMPARISONS {
        keep_most_lines(removed, added)
    } else {
        [all('-', removed), all('+', added)].concat()
    };
    [all(' ', &old[..head]), middle, all(' ', &old[old.len() - tail..])].concat()
}

/// By the longest common subsequence.
fn keep_most_lines<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<(char, &'a str)> {
    let width = new.len() + 1;
    let mut common = vec![0u16; (old.len() + 1) * width];
    for (row, column) in (0..old.len()).rev().flat_map(|row| (0..new.len()).rev().map(move |column| (row, column))) {
        let at = row * width + column;
        common[at] =
            if old[row] == new[column] { common[at + width + 1] + 1 } else { common[at + width].max(common[at + 1]) };
    }
    let (mut marked, mut row, mut column) = (Vec::new(), 0, 0);
    loop {
        let at = row * width + column;
        let next = match (old.get(row), new.get(column)) {
            (Some(old), Some(new)) if old == new => (' ', *old),
            (Some(old), new) if new.is_none() || common[at + width] >= common[at + 1] => ('-', *old),
            (_, Some(new)) => ('+', *new),
            (_, None) => return marked,
        };
        row += usize::from(next.0 != '+');
        column += usize::from(next.0 != '-');
        marked.push(next);
    }
}

#[cfg(test)]
mod tests {
    use super::between;

    #[test]
    fn shows_changes_with_their_context() {
        assert_eq!(between("a\nb\nc\nd", "a\nB\nc\nd\ne"), " a\n-b\n+B\n c\n d\n+e");
        assert_eq!(between("", "new"), "+new");
        assert_eq!(between("1\n2\n3\n4\n5\n6", "1\n2\n3\n4\n5\nsix"), "@ 2 unchanged lines\n 3\n 4\n 5\n-6\n+six");
    }
}
