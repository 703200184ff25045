//! Text that comes from agents, files and other machines.

/// Whether a terminal would obey a character rather than show it: a control other than a tab or a
/// line feed, or an override of the direction of writing.
pub fn drives_terminal(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
