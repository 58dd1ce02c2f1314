//! A link as a QR code in the terminal.

use std::io::{self, IsTerminal};

use qr_code::{EcLevel, QrCode};

use crate::cli::console;

/// The link follows on a line of its own, so that it can be copied or read by a script.
pub fn show(link: &str) {
    // A screen does not get scratched, and the least correction gives the smallest code.
    if let Some(code) =
        QrCode::with_error_correction_level(link, EcLevel::L).ok().filter(|_| io::stdout().is_terminal())
    {
        // Scanners want dark on light, so the colours are forced. Without colour, most terminals are light on dark.
        let (start, end) = if console::is_coloured() { ("\x1b[38;5;16;48;5;231m", "\x1b[0m") } else { ("", "") };
        let drawing = code.to_string(!console::is_coloured(), 2);
        say!(
            "\n{}",
            drawing
                .trim_end_matches('\n')
                .lines()
                .map(|line| format!("{start}{line}{end}"))
                .collect::<Vec<_>>()
                .join("\n")
        );
    }
    say!("\n{link}\n");
}
