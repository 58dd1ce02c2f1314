use super::{COMMANDS, Call, Command};
use crate::config::keys;
use crate::error::Result;

pub const COMMAND: Command = Command {
    name: "completions",
    usage: "bash | zsh | fish | powershell",
    summary: "Print a completion script for a shell",
    options: &[],
    words: &["bash", "zsh", "fish", "powershell"],
    examples: &[
        "eval \"$(ccn completions bash)\"      # in ~/.bashrc",
        "eval \"$(ccn completions zsh)\"       # in ~/.zshrc, after compinit",
        "ccn completions fish > ~/.config/fish/completions/ccn.fish",
        "ccn completions powershell | Out-String | Invoke-Expression",
    ],
    run,
};

/// For each pattern of the words typed so far, what may come next. The first that matches counts.
fn rules() -> Vec<(String, String)> {
    let names = COMMANDS.iter().map(|command| command.name).collect::<Vec<_>>().join(" ");
    let key_names = keys::ALL.iter().map(|key| key.name).collect::<Vec<_>>().join(" ");
    let mut rules = vec![("ccn".into(), names.clone()), ("ccn help".into(), names)];
    rules.extend(["get", "set", "unset"].map(|verb| (format!("ccn config {verb}"), key_names.clone())));
    for command in COMMANDS {
        let options: Vec<_> = command.options.iter().filter_map(|(form, _)| form.split(' ').next()).collect();
        rules.push((format!("ccn {}", command.name), [command.words, &options].concat().join(" ")));
        rules.push((format!("ccn {} *", command.name), options.join(" ")));
    }
    rules.retain(|(_, next)| !next.is_empty());
    rules
}

fn run(call: &Call) -> Result<()> {
    let cases =
        |write: fn(&str, &str) -> String| rules().iter().map(|(typed, next)| write(typed, next)).collect::<String>();
    let sh_cases = || cases(|typed, next| format!("    {}) next='{next}' ;;\n", typed.replace(' ', "\\ ")));
    match call.words()[..] {
        ["bash"] => say!(
            "_ccn() {{\n  local next='' typed=(ccn \"${{COMP_WORDS[@]:1:COMP_CWORD-1}}\")\n  case \"${{typed[*]}}\" in\n{}  esac\n  \
             COMPREPLY=($(compgen -W \"$next\" -- \"${{COMP_WORDS[COMP_CWORD]}}\"))\n}}\ncomplete -o default -F _ccn ccn",
            sh_cases()
        ),
        ["zsh"] => say!(
            "_ccn() {{\n  local next='' typed=(ccn ${{words[2,CURRENT-1]}})\n  case \"${{typed[*]}}\" in\n{}  esac\n  \
             compadd -- ${{=next}} || _files\n}}\ncompdef _ccn ccn",
            sh_cases()
        ),
        ["fish"] => say!(
            "function __ccn_next\n  set -l typed (commandline -opc)\n  set typed[1] ccn\n  switch \"$typed\"\n{}  end\nend\n\
             complete -c ccn -f -a '(__ccn_next)'",
            cases(|typed, next| format!("    case '{typed}'; printf '%s\\n' {next}\n"))
        ),
        ["powershell"] => say!(
            "Register-ArgumentCompleter -Native -CommandName ccn -ScriptBlock {{\n  param($word, $line, $cursor)\n  \
             $typed = @('ccn') + @($line.CommandElements | Select-Object -Skip 1 | \
             Where-Object {{ $_.Extent.EndOffset -lt $cursor }})\n  \
             $next = switch -Wildcard ($typed -join ' ') {{\n{}  }}\n  \
             \"$next\" -split ' ' | Where-Object {{ $_ -and $_.StartsWith($word) }}\n}}",
            cases(|typed, next| format!("    '{typed}' {{ '{next}'; break }}\n"))
        ),
        _ => return Err(call.wrong()),
    }
    Ok(())
}
