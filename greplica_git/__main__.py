from greplica_git.frontends.cli.main import program

if __name__ == "__main__":
    program()
