// One line for each format. NAME_format() is defined in the subfolder NAME.
