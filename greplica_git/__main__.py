from greplica_git.cli.main import program

if __name__ == "__main__":
    program()
