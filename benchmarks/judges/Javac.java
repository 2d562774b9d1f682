// What javac takes each call in the files on stdin to mean. See `benchmarks.callers`.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.file.Path;
import java.util.List;
import javax.lang.model.element.*;
import javax.tools.*;

public class Javac {
  public static void main(String[] arguments) throws IOException {
    var compiler = ToolProvider.getSystemJavaCompiler();
    var names = new BufferedReader(new InputStreamReader(System.in)).lines();
    var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromStrings(
        names.filter(name -> !name.endsWith("module-info.java")).toList());
    // A library that is missing is an error, which leaves its values unknown.
    var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW");
    var task = (JavacTask) compiler.getTask(null, null, error -> {}, options, null, files);
    var trees = Trees.instance(task);
    var units = task.parse();
    task.analyze();
    for (var unit : units) {
      new TreePathScanner<Void, Void>() {
        @Override
        public Void visitMethodInvocation(MethodInvocationTree call, Void nothing) {
          var callee = call.getMethodSelect();
          var method = trees.getElement(new TreePath(getCurrentPath(), callee));
          long end = trees.getSourcePositions().getEndPosition(unit, callee);
          if (end >= 0 && method != null && method.getKind() == ElementKind.METHOD) {
            var home = trees.getPath(method);
            var in = home == null ? null : home.getCompilationUnit();
            long line = in == null ? 0 : in.getLineMap().getLineNumber(
                trees.getSourcePositions().getStartPosition(in, home.getLeaf()));
            System.out.printf("[\"%s\", %d, \"%s\", [[\"%s\", %d, \"%3$s\"]]]%n",
                unit.getSourceFile().getName(), unit.getLineMap().getLineNumber(end),
                method.getSimpleName(),
                in == null ? "" : Path.of(in.getSourceFile().getName()).toAbsolutePath(), line);
          }
          return super.visitMethodInvocation(call, nothing);
        }
      }.scan(unit, null);
    }
  }
}
