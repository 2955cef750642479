//! Turns a file into clean text. Every line keeps its number.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::limits::Limit;
use super::opened;
use crate::model::Source;
use crate::units::BadValue;

/// Spaces that do not break or do not show, and what each stands for.
const ODD_SPACES: [(char, &str); 5] = [
    ('\u{a0}', " "),
    ('\u{202f}', " "),
    ('\u{2007}', " "),
    ('\u{feff}', ""),
    ('\u{200b}', ""),
];

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path, limit: Limit) -> Result<Arc<Source>, BadValue> {
    let is_file = path != Path::new("-");
    let name = if is_file {
        path.display().to_string()
    } else {
        "<stdin>".to_owned()
    };
    let mut bytes = Vec::new();
    // One byte more than the limit shows that the input is past it.
    let most = limit.most as u64 + 1;
    let outcome = if is_file {
        opened::file(path).and_then(|file| {
            bytes.reserve(path.metadata().map_or(0, |it| it.len().min(most)) as usize);
            file.take(most).read_to_end(&mut bytes)
        })
    } else {
        opened::stdin().take(most).read_to_end(&mut bytes)
    };
    outcome.map_err(|error| BadValue::new(format!("cannot read `{name}`: {error}")))?;
    limit
        .check(bytes.len())
        .map_err(|error| BadValue::new(format!("`{name}`: {}", error.message)))?;
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(BadValue::new(format!(
            "`{name}` holds NUL bytes: it is binary, or UTF-16 without a byte order mark"
        ))
        .help("save it as UTF-8 text"));
    }
    Ok(Arc::new(Source {
        name,
        text: tidy(&text),
        is_file,
    }))
}

/// Enough of a file to tell its format.
pub fn beginning(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    opened::file(path)
        .ok()?
        .take(1 << 16)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(tidy(&encoding_rs::UTF_8.decode(&bytes).0))
}

/// For text that no file holds.
pub fn from_text(name: &str, text: &str) -> Arc<Source> {
    Arc::new(Source {
        name: name.to_owned(),
        text: tidy(text),
        is_file: false,
    })
}

/// Undoes what terminals, chat tools and web pages do to pasted text.
fn tidy(text: &str) -> String {
    let mut text = with_plain_line_ends(text);
    if !text.is_ascii() {
        for (odd, plain) in ODD_SPACES {
            text = text.replace(odd, plain);
        }
    }
    if text.contains('\x1b') {
        text = text
            .split('\n')
            .map(anstream::adapter::strip_str)
            .join("\n");
    }
    // A fence inside a TOML multi-line string is part of that string.
    if text.contains('`')
        && text.contains("```")
        && !text.contains("\"\"\"")
        && !text.contains("'''")
    {
        text = fenced_part(&text);
    }
    text
}

/// A file that was converted twice has `\r\r\n`, and an old Mac's has `\r` alone.
fn with_plain_line_ends(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.strip_suffix("\r\n") {
            Some(content) => plain.extend([content.strip_suffix('\r').unwrap_or(content), "\n"]),
            None => plain.push_str(line),
        }
    }
    if plain.contains('\r') {
        return plain.replace('\r', "\n");
    }
    plain
}

/// Blanks the fences and, where they come in pairs, the prose around them.
fn fenced_part(text: &str) -> String {
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    let fences = text.lines().filter(|line| is_fence(line)).count();
    let paired = fences > 0 && fences % 2 == 0;
    let mut is_inside = false;
    let mut kept = Vec::new();
    for line in text.split('\n') {
        if is_fence(line) {
            is_inside = !is_inside;
            kept.push("");
        } else if paired && !is_inside {
            kept.push("");
        } else {
            kept.push(line);
        }
    }
    kept.join("\n")
}

/// Whether a line is a shell prompt, with or without a command after it.
pub fn is_prompt(line: &str) -> bool {
    let line = line.trim();
    let Some(at) = line.find(['$', '>', '%', '#']) else {
        return false;
    };
    let (before, after) = (&line[..at], &line[at + 1..]);
    let is_bare = before.is_empty() && !line.starts_with('#');
    let names_a_shell = before.contains('@') || before.starts_with("PS ");
    let is_toml_or_xml = before.contains(['=', '"', '<']);
    (is_bare || names_a_shell) && !is_toml_or_xml && (after.is_empty() || after.starts_with(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_keeps_its_line_numbers() {
        assert_eq!(
            tidy("See:\r\n```toml\r\na\u{a0}= 1\r\n```\r\nThanks"),
            "\n\na = 1\n\n"
        );
        assert_eq!(tidy("\t\x1b[4mGPU0\tGPU1\x1b[0m\n"), "\tGPU0\tGPU1\n");
    }

    #[test]
    fn prompts_are_told_from_content() {
        assert!(
            [
                "$ cat a.toml",
                "me@host:~$ cat a.toml",
                "[root@n1 ~]# ",
                "PS C:\\> type a.toml"
            ]
            .into_iter()
            .all(is_prompt)
        );
        assert!(
            ![
                "# a comment",
                "source = \"a@b $ c\"",
                "[[gpu]] # x",
                "\"gpu_count >= 8\","
            ]
            .into_iter()
            .any(is_prompt)
        );
    }
}
