//! Names as Slurm, pdsh and clush take them.

use itertools::Itertools;

/// `gpu[008-010,012],login`, in the order given. Padding is kept.
pub fn host_list<S: AsRef<str>>(names: &[S]) -> String {
    padded_ranges(names).join(",")
}

/// Whether neither Slurm nor a shell would read it as more than a name.
pub fn is_plain_host(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !name.starts_with('-') && name.chars().all(is_plain)
}

/// The ranges of a host list, one for each stem.
pub fn padded_ranges<S: AsRef<str>>(names: &[S]) -> Vec<String> {
    let parts = Vec::from_iter(names.iter().map(|name| stem_and_digits(name.as_ref())));
    let alike = parts.chunk_by(|a, b| a.0 == b.0 && !a.1.is_empty() && !b.1.is_empty());
    alike.map(one_stem).collect()
}

fn stem_and_digits(name: &str) -> (&str, &str) {
    name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

fn one_stem(alike: &[(&str, &str)]) -> String {
    let (stem, digits) = alike[0];
    if alike.len() == 1 {
        return format!("{stem}{digits}");
    }
    let run = |run: &[(&str, &str)]| match run {
        [(_, first), .., (_, last)] => format!("{first}-{last}"),
        _ => run[0].1.to_owned(),
    };
    let runs = alike.chunk_by(|a, b| successor(a.1).as_deref() == Some(b.1));
    format!("{stem}[{}]", runs.map(run).join(","))
}

/// With as many digits, or one more where it needs that.
fn successor(digits: &str) -> Option<String> {
    let next = digits.parse::<u64>().ok()?.checked_add(1)?;
    Some(format!("{next:0width$}", width = digits.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_keep_their_padding() {
        let names = ["gpu008", "gpu009", "gpu010", "gpu012", "login", "n9", "n10"];
        assert_eq!(host_list(&names), "gpu[008-010,012],login,n[9-10]");
        assert_eq!(host_list(&["n1", "n02", "m3"]), "n[1,02],m3");
    }
}
