#compdef stressrig

local -a found
found=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
compadd -- ${found:#:files}
(( ! ${found[(Ie):files]} )) || _files
