function __mxconform_complete
    set -l words (commandline -opc)
    set -l begun (commandline -ct)
    mxconform --complete $words[2..-1] "$begun" 2>/dev/null
end
complete -c mxconform -a '(__mxconform_complete)'
