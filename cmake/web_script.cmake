# The script and style of the HTML pages.
find_program(NPM npm REQUIRED)

# These copies change only when their content does, so npm runs once for each lock file.
configure_file(${web_source}/package.json ${web}/package.json COPYONLY)
configure_file(${web_source}/package-lock.json ${web}/package-lock.json COPYONLY)
add_custom_command(OUTPUT ${web}/licences.txt DEPENDS ${web}/package-lock.json
                   COMMAND ${NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit
                           --no-fund --loglevel=error
                   COMMAND sh -c "cd node_modules && tail -n +1 uplot/LICENSE d3-*/LICENSE /usr/share/doc/wasi-libc/copyright >../licences.txt"
                   WORKING_DIRECTORY ${web} COMMENT "Installing the page's libraries" VERBATIM)

file(GLOB page_sources CONFIGURE_DEPENDS ${web_source}/src/*)
add_custom_command(OUTPUT ${web}/page.js ${web}/page.css
                   DEPENDS ${web}/licences.txt ${page_sources}
                   COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${web}/node_modules
                           ${web}/node_modules/.bin/esbuild ${web_source}/src/page.ts --bundle
                           --minify --target=es2022 --log-level=warning --outdir=${web}
                   COMMENT "Bundling the page" VERBATIM)
