//! Toasts, through Windows PowerShell 5.1: PowerShell 7 lacks the WinRT types.

use std::process::Command;
use std::time::Duration;

use crate::child::text_within;
use crate::error::{Error, Result};

#[cfg(windows)]
pub const NOTIFIER: super::Notifier =
    super::Notifier { show: |title, body| show(powershell(), title, body), check: || check(powershell()) };

pub const TITLE_VARIABLE: &str = "CCN_TOAST_TITLE";
pub const BODY_VARIABLE: &str = "CCN_TOAST_BODY";
const PATIENCE: Duration = Duration::from_secs(20);

// The scripts have no double quotes, which would not survive every way of passing a command line.
// Toasts from an unregistered program are dropped, so these borrow PowerShell's identity.
const PREPARE: &str = concat!(
    "$ErrorActionPreference = 'Stop'; ",
    "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ",
    "ContentType = WindowsRuntime]; ",
    "$notifier = $manager::CreateToastNotifier(",
    r"'{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'); ",
);
const SHOW: &str = concat!(
    "$xml = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02); ",
    "$lines = $xml.GetElementsByTagName('text'); ",
    "[void]$lines.Item(0).AppendChild($xml.CreateTextNode([string]$env:CCN_TOAST_TITLE)); ",
    "[void]$lines.Item(1).AppendChild($xml.CreateTextNode([string]$env:CCN_TOAST_BODY)); ",
    "$notifier.Show([Windows.UI.Notifications.ToastNotification]::new($xml))",
);
const PRINT_SETTING: &str = "[string]$notifier.Setting";

pub fn show(mut powershell: Command, title: &str, body: &str) -> Result<()> {
    run(powershell.env(TITLE_VARIABLE, title).env(BODY_VARIABLE, body), SHOW).map(drop)
}

pub fn check(mut powershell: Command) -> Result<String> {
    let setting = run(&mut powershell, PRINT_SETTING)?;
    if setting.starts_with("Disabled") {
        let error = Error::new(format!("cannot show a toast: Windows reports {}", setting.trim()));
        return Err(error.hint("allow Windows PowerShell in Settings > System > Notifications"));
    }
    Ok("Windows toasts, through PowerShell".to_owned())
}

fn run(powershell: &mut Command, script: &str) -> Result<String> {
    text_within(powershell.args(["-NoProfile", "-NonInteractive", "-Command", &[PREPARE, script].concat()]), PATIENCE)
}

#[cfg(windows)]
fn powershell() -> Command {
    use std::os::windows::process::CommandExt;

    let root = std::path::PathBuf::from(std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into()));
    let mut command = Command::new(root.join(r"System32\WindowsPowerShell\v1.0\powershell.exe"));
    command.creation_flags(windows_sys::Win32::System::Threading::CREATE_NO_WINDOW);
    command
}
