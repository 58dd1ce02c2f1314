# Installs or upgrades ccn, adds its hooks to Claude Code, and at a terminal goes on to pair a phone.
# For Windows PowerShell 5.1 and PowerShell 7.
#
#   $env:CCN_INSTALL_DIR     where ccn goes (default: ~\.local\bin)
#   $env:CCN_DOWNLOAD_BASE   a mirror's URL, or a folder, that holds a release's files
#
# It is one block, so a download that was cut off is a syntax error and nothing leaks into the caller's session.
# It throws instead of exiting, because under `iex` an exit would close the caller's window.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'

    # A release stamps its own address in here.
    $ReleaseUrl = ''

    # Every build of this ccn holds these words. Another product's ccn does not.
    $Signature = 'answer Claude Code from your phone'

    # Windows on Arm runs this build too.
    $Archive = 'ccn-x86_64-pc-windows-msvc.zip'

    function Test-Ours([string] $Path) {
        (Test-Path -LiteralPath $Path -PathType Leaf) -and [IO.File]::ReadAllText($Path).Contains($Signature)
    }

    function Get-ReleaseFile([string] $Base, [string] $Name, [string] $Work) {
        $file = Join-Path $Work $Name
        try {
            if ($Base -match '^https?://') {
                Invoke-WebRequest -UseBasicParsing -Uri "$Base/$Name" -OutFile $file
            } else {
                Copy-Item -LiteralPath (Join-Path $Base $Name) -Destination $file
            }
        } catch {
            throw "ccn: cannot fetch $Base/${Name}: $($_.Exception.Message) Nothing was changed."
        }
        $file
    }

    function Get-CheckedBinary([string] $Base, [string] $Work) {
        Write-Host "Fetching $Base/$Archive"
        $sums = Get-Content -LiteralPath (Get-ReleaseFile $Base 'SHA256SUMS' $Work)
        $zip = Get-ReleaseFile $Base $Archive $Work
        if ($sums -notcontains "$((Get-FileHash -LiteralPath $zip -Algorithm SHA256).Hash)  $Archive") {
            throw "ccn: $Archive does not match its checksum. Nothing was changed; try again."
        }
        Add-Type -AssemblyName System.IO.Compression.FileSystem
        [IO.Compression.ZipFile]::ExtractToDirectory($zip, $Work)
        Join-Path $Work 'ccn.exe'
    }

    # Windows cannot overwrite or delete a program that is running, as a waiting hook is, but it can rename one.
    function Install-Binary([string] $Binary, [string] $Ccn) {
        $folder = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Ccn)).FullName
        $id = [Guid]::NewGuid().ToString('N')
        $staged = Join-Path $folder "ccn-spare-$id-new.exe"
        $retired = Join-Path $folder "ccn-spare-$id-old.exe"
        try {
            [IO.File]::Copy($Binary, $staged)
            $version = & $staged --version
            if ($LASTEXITCODE -ne 0) { throw 'ccn: the new ccn does not run here. Nothing was changed.' }
            try {
                [IO.File]::Replace($staged, $Ccn, $retired)
            } catch {
                if ([IO.File]::Exists($Ccn)) { [IO.File]::Move($Ccn, $retired) }
                [IO.File]::Move($staged, $Ccn)
            }
        } finally {
            if ([IO.File]::Exists($retired) -and -not [IO.File]::Exists($Ccn)) { [IO.File]::Move($retired, $Ccn) }
            # One that is still running goes at the next upgrade.
            Get-ChildItem -LiteralPath $folder -Filter 'ccn-spare-*.exe' | Remove-Item -ErrorAction SilentlyContinue
        }
        Write-Host ('Installed {0} as {1}' -f ($version -replace ' \(.*'), $Ccn)
    }

    function Start-PairingIfNeeded([string] $Ccn) {
        if ((& $Ccn devices --json) -match '"name"') { return }
        if ([Environment]::UserInteractive -and -not ([Console]::IsInputRedirected -or [Console]::IsOutputRedirected)) {
            & $Ccn pair
            if ($LASTEXITCODE -eq 0) { return }
        }
        Write-Host "To pair a phone, run: & '$Ccn' pair"
    }

    $base = if ($env:CCN_DOWNLOAD_BASE) { $env:CCN_DOWNLOAD_BASE.TrimEnd('/') } else { $ReleaseUrl }
    if (-not $base) {
        throw ('ccn: this installer is not from a release, so it has no address to download from. ' +
            "Set CCN_DOWNLOAD_BASE to a URL or folder with a release's files.")
    }
    $folder = if ($env:CCN_INSTALL_DIR) { $env:CCN_INSTALL_DIR } else { [IO.Path]::Combine($HOME, '.local', 'bin') }
    $folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($folder)
    $ccn = Join-Path $folder 'ccn.exe'
    if ((Test-Path -LiteralPath $ccn) -and -not (Test-Ours $ccn)) {
        throw "ccn: $ccn is another program, so it was left alone. Choose another folder with CCN_INSTALL_DIR."
    }

    # Windows PowerShell may have TLS 1.2 off. Zero leaves the choice to the system, which has it on.
    if ([int][Net.ServicePointManager]::SecurityProtocol -ne 0) {
        [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor 'Tls12'
    }
    $work = [IO.Directory]::CreateDirectory((Join-Path ([IO.Path]::GetTempPath()) ([Guid]::NewGuid()))).FullName
    try {
        Install-Binary (Get-CheckedBinary $base $work) $ccn
    } finally {
        Remove-Item -LiteralPath $work -Recurse -Force
    }

    & $ccn setup --refresh
    if ($LASTEXITCODE -ne 0) {
        throw "ccn: ccn is installed, but its hooks are not. Mend the above, then run: & '$ccn' setup"
    }
    if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $folder) {
        Write-Host "Note: $folder is not on your PATH. The hooks do not need it, but to type `"ccn`", add it under"
        Write-Host '"Edit environment variables for your account" in the Start menu.'
    }
    Start-PairingIfNeeded $ccn
}
