//! Takes a line apart from the left. Pastes turn tabs into spaces or into nothing, so blanks before
//! each piece are optional.

#[derive(Clone, Copy)]
pub struct Scan<'a>(pub &'a str);

impl<'a> Scan<'a> {
    pub fn literal(&mut self, text: &str) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(text)?;
        Some(())
    }

    pub fn number(&mut self) -> Option<u32> {
        self.run(|c| c.is_ascii_digit()).parse().ok()
    }

    /// `0x` and hexadecimal digits.
    pub fn guid(&mut self) -> Option<u64> {
        self.literal("0x")?;
        self.hexadecimal()
    }

    pub fn hexadecimal(&mut self) -> Option<u64> {
        u64::from_str_radix(self.run(|c| c.is_ascii_hexdigit()), 16).ok()
    }

    pub fn word(&mut self) -> &'a str {
        self.run(|c| !c.is_whitespace())
    }

    /// What comes before `mark`. It goes on after the mark.
    pub fn until(&mut self, mark: &str) -> Option<&'a str> {
        let (before, after) = self.0.split_once(mark)?;
        self.0 = after;
        Some(before)
    }

    /// From the next quote to the line's last one, as a description may hold quotes itself.
    pub fn quoted(&mut self) -> Option<&'a str> {
        let (_, rest) = self.0.split_once('"')?;
        let (inside, after) = rest.rsplit_once('"')?;
        self.0 = after;
        Some(inside.trim())
    }

    fn run(&mut self, belongs: fn(char) -> bool) -> &'a str {
        let text = self.0.trim_start();
        let (run, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
        self.0 = rest;
        run
    }
}
