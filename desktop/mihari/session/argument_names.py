"""The names by which commands and paths are known. docs/rules.md lists them."""

COMMAND_NAMES = frozenset({"command", "commands", "cmd", "command_line", "shell_command", "script"})
FOLDER_NAMES = frozenset({"cwd", "work_dir", "workdir", "working_dir", "working_directory"})
PATH_NAMES = FOLDER_NAMES | {
    *("path", "paths", "file", "files", "filename", "filenames", "file_name", "file_names"),
    *("file_path", "file_paths", "filepath", "filepaths", "dir", "directory", "folder"),
    *("source", "src", "destination", "dest", "dst", "target_path", "source_path"),
    *("destination_path", "old_path", "new_path", "input_path", "output_path", "output_file"),
}
