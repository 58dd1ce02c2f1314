use std::process::ExitCode;

fn main() -> ExitCode {
    let Err(error) = ccn::cli::run() else { return ExitCode::SUCCESS };
    ccn::cli::report(&error);
    ExitCode::from(if error.wrong_call { 2 } else { 1 })
}
